// The service on which the scenarios of corpus/scenarios.toml are played. That table names a line by the mark at
// its end. The recordings hold the lines' numbers, so add new code at the end of a file.
//
//   dotnet Scenarios.dll PORT SIDE_PORT [MIN_THREADS [MAX_THREADS]]
//
// Variables: START_SECONDS delays listening, CONTROLLERS adds MVC, OWN_COUNTERS is the interval at which the service
// reads and prints its own counters.
using System.Net;
using Scenarios;

int[] numbers = args.Select(int.Parse).ToArray();
if (numbers.Length > 2 && !ThreadPool.SetMinThreads(numbers[2], 1))
    throw new ArgumentException("the pool refused that minimum");
if (numbers.Length > 3 && !ThreadPool.SetMaxThreads(numbers[3], 1000))
    throw new ArgumentException("the pool refused that maximum");

SidePort.Serve(numbers[1]);
using var ownCounters = OwnCounters.Interval is null ? null : new OwnCounters();
Background.Migrate(int.Parse(Environment.GetEnvironmentVariable("START_SECONDS") ?? "0"));

var builder = WebApplication.CreateSlimBuilder();
builder.Logging.ClearProviders().AddConsole().AddFilter("Microsoft", LogLevel.None);
builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, numbers[0]));
builder.Services.AddRateLimiter(Awaiting.AddPolicy);
bool hasControllers = Environment.GetEnvironmentVariable("CONTROLLERS") is not null;
if (hasControllers) builder.Services.AddControllers();

var app = builder.Build();
app.UseRateLimiter();
if (hasControllers) app.MapControllers();
app.MapGet("/noop", () => "ok");
app.MapGet("/first-lambda", () => Task.Delay(Backend.Ms).Wait(60_000));
app.MapGet("/second-lambda", () => Task.Delay(Backend.Ms).Wait(60_000)); // @lambda
Awaiting.Map(app);
Background.Map(app);
Blocking.Map(app);
Computing.Map(app);
Listeners.Map(app);
Locks.Map(app);
Lookalikes.Map(app);
Output.Map(app);
app.Run();
