using System.Runtime.InteropServices;

/// <summary>The daemon's /work routes on ASP.NET Core.</summary>
static class WorkRoutes
{
    /// <summary>Serves on loopback, and prints a "threads queue" line every 100 ms.</summary>
    /// <param name="model">JSON that describes further routes; see <see cref="ModelRoutes"/>.</param>
    public static void Serve(string port, string? model = null)
    {
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        var app = builder.Build();
        var gate = new object();

        app.MapGet("/work/noop", () => "ok");
        app.MapGet("/work/cpu", (double ms) => { BurnCpu(ms); return "ok"; });
        app.MapGet("/work/async", async (int ms) => { await Task.Delay(ms); return "ok"; });
        app.MapGet("/work/sync-over-async", (int ms) => { Fetch(ms).Wait(); return "ok"; });
        app.MapGet("/work/sleep", (int ms) => { Thread.Sleep(ms); return "ok"; });
        app.MapGet("/work/lock", (int ms) => { lock (gate) Thread.Sleep(ms); return "ok"; });
        app.MapGet("/work/wrapped", async (int ms) => { await Task.Run(() => Thread.Sleep(ms)); return "ok"; });
        app.MapGet("/work/long-running", async (int ms) =>
        {
            await Task.Factory.StartNew(() => Thread.Sleep(ms), TaskCreationOptions.LongRunning);
            return "ok";
        });
        if (model != null) ModelRoutes.Add(app, model);

        // Not a route, which would starve with the pool that it reports on.
        new Thread(PrintCounters) { IsBackground = true }.Start();
        app.Run($"http://127.0.0.1:{port}");
    }

    static async Task Fetch(int ms) => await Task.Delay(ms);

    static void PrintCounters()
    {
        for (; ; Thread.Sleep(100)) Console.WriteLine($"{ThreadPool.ThreadCount} {ThreadPool.PendingWorkItemCount}");
    }

    // CPU time, not wall time, so that more threads than cores cannot finish it sooner.
    public static void BurnCpu(double ms)
    {
        for (var end = ThreadCpuMs() + ms; ThreadCpuMs() < end;) Thread.SpinWait(200);
    }

    static double ThreadCpuMs()
    {
        const int ThreadCpuClock = 3;
        clock_gettime(ThreadCpuClock, out var time);
        return time.Seconds * 1e3 + time.Nanoseconds / 1e6;
    }

    readonly record struct Timespec(long Seconds, long Nanoseconds);

    [DllImport("libc")]
    static extern int clock_gettime(int clock, out Timespec time);
}
