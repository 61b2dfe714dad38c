using System.Collections.Concurrent;

namespace Scenarios;

// Requests that look like listeners, listeners that look like requests, and locks that look like none.
static class Lookalikes
{
    static readonly BlockingCollection<int> Connections = [1];
    static readonly Mutex Printer = new();

    public static void Map(WebApplication app)
    {
        app.MapGet("/hang-in-foreach", HangInForeach);
        app.MapGet("/borrow", Borrow);
        app.MapGet("/bounded-loop", RunBoundedLoop);
        app.MapGet("/signal", WaitForOwnSemaphore);
        app.MapGet("/mutex", Print);
        app.MapGet("/rates", ReadRates);
        app.MapGet("/subscribe", () => { _ = Subscribe(app.Lifetime.ApplicationStopping); });
        app.MapGet("/lead", () => { Task.Run(LeaderController.Follow); });
    }

    static async Task HangInForeach()
    {
        await Task.Delay(5);
        foreach (int id in new List<int> { 1, 2, 3 })
            Task.Delay(Timeout.Infinite).Wait(); // @hang-in-foreach
    }

    static async Task Borrow()
    {
        await Task.Delay(5);
        int connection = Connections.Take(); // @borrow
        await Backend.QueryAsync();
        Connections.Add(connection);
    }

    static Task RunBoundedLoop() => Parallel.ForEachAsync([1, 2], async (_, _) =>
    {
        await Task.CompletedTask;
        Thread.Sleep(Backend.Ms); // @bounded-loop
    });

    static void WaitForOwnSemaphore()
    {
        using var done = new SemaphoreSlim(0);
        using var timer = new Timer(_ => done.Release(), null, Backend.Ms, Timeout.Infinite);
        done.Wait(); // @own-semaphore
    }

    static void Print()
    {
        Printer.WaitOne(); // @mutex
        try
        {
            Thread.Sleep(Backend.Ms); // @mutex-holder
        }
        finally
        {
            Printer.ReleaseMutex();
        }
    }

    [MethodImpl(NoInlining)]
    static string ReadRates()
    {
        return Rates.Table; // @needs-type
    }

    static class Rates
    {
        public static readonly string Table;

        static Rates()
        {
            Thread.Sleep(Timeout.Infinite); // @static-constructor
            Table = "ok";
        }
    }

    static async Task Subscribe(CancellationToken stop)
    {
        await Task.Delay(5);
        stop.WaitHandle.WaitOne();
    }

    static class LeaderController
    {
        public static void Follow()
        {
            var changed = new AutoResetEvent(false);
            while (true) changed.WaitOne();
        }
    }
}
