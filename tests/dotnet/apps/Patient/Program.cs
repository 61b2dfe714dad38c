// An ordinary ASP.NET Core service with one route for each way to hold a pool worker.
//
//   dotnet Patient.dll PORT TRUTH_PORT [MIN_THREADS [MAX_THREADS]]
//
// TRUTH_PORT answers any request with the pool's true figures, also while the pool starves. Both are on loopback.
using System.Net;
using Patient;

int[] numbers = args.Select(int.Parse).ToArray();
if (numbers.Length > 2 && !ThreadPool.SetMinThreads(numbers[2], 1))
    throw new ArgumentException("the pool refused that minimum");
if (numbers.Length > 3 && !ThreadPool.SetMaxThreads(numbers[3], 1000))
    throw new ArgumentException("the pool refused that maximum");

SidePort.Serve("truth", numbers[1], SidePort.TellTruth);
int slowPeer = SidePort.Serve("slow peer", 0, SidePort.AnswerLate);

var builder = WebApplication.CreateSlimBuilder();
builder.Logging.ClearProviders();
builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, numbers[0]));
var app = builder.Build();
app.MapGet("/noop", () => "ok");
app.MapGet("/await", Routes.AwaitProperly);
app.MapGet("/result", Routes.BlockOnTaskResult);
app.MapGet("/wait", Routes.BlockOnTaskWait);
app.MapGet("/sleep", Routes.BlockInSleep);
app.MapGet("/lock", Routes.BlockOnLock);
app.MapGet("/semaphore", Routes.BlockOnSemaphore);
app.MapGet("/socket", (int ms) => Routes.BlockOnSocketRead(slowPeer, ms));
app.MapGet("/after-await", Routes.BlockAfterAwait);
app.MapGet("/lambda", Routes.BlockInLambda);
app.MapGet("/helper", Routes.BlockThroughHelper);
app.MapGet("/frameless", Routes.BlockWithoutFrame);
app.MapGet("/cpu", Routes.BurnCpu);
app.MapGet("/contend", Routes.Contend);
app.MapGet("/allocate", Routes.Allocate);
app.Run();
