// A service of MVC controllers, with a class library: dotnet Shop.dll PORT
// A line that holds a worker ends in "// holds: ROUTE", so that a test can look its number up.
using System.Net;
using Shop.Billing;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, int.Parse(args[0])));
builder.Services.AddControllers();
builder.Services.AddSingleton<Ledger<string>>();
var app = builder.Build();

// A middleware of the user's is on every stack, and is never the culprit.
app.Use(async (context, next) =>
{
    context.Response.Headers["X-Shop"] = "open";
    await next(context);
});
app.MapGet("/noop", () => "ok");
app.MapGet("/tiny", Tiny.Sleep);
app.MapControllers();
app.Run();

static class Tiny
{
    // It is inlined into its caller, so that the innermost frame of ours is the middleware's.
    public static void Sleep(int ms) => Thread.Sleep(ms);
}
