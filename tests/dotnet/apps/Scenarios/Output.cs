using System.Diagnostics.Tracing;

namespace Scenarios;

// Requests that block once standard output is full.
static class Output
{
    static readonly string Kilobyte = new('x', 1000);

    public static void Map(WebApplication app)
    {
        app.MapGet("/print", Print);
        app.MapGet("/log", () => Log(app.Logger));
    }

    [MethodImpl(NoInlining)]
    static string Print()
    {
        for (int i = 0; i < 100; i++)
            Console.WriteLine(Kilobyte); // @print
        return "ok";
    }

    [MethodImpl(NoInlining)]
    static string Log(ILogger logger)
    {
        for (int i = 0; i < 3000; i++)
            logger.LogInformation("{Text}", Kilobyte); // @log
        return "ok";
    }
}

// The service's own reader of its counters. It prints on the thread that ticks, so a full output stops the ticks.
sealed class OwnCounters : EventListener
{
    public static readonly string? Interval = Environment.GetEnvironmentVariable("OWN_COUNTERS");

    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name != "System.Runtime") return;
        EnableEvents(source, EventLevel.Informational, EventKeywords.None,
            new Dictionary<string, string?> { ["EventCounterIntervalSec"] = Interval });
    }

    protected override void OnEventWritten(EventWrittenEventArgs written) => Console.WriteLine(written.EventName);
}
