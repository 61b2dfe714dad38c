namespace Scenarios;

// Work that no request waits for.
static class Background
{
    static readonly List<Timer> Timers = [];
    static readonly object Batch = new();

    public static void Map(WebApplication app)
    {
        app.MapGet("/timers", StartTimers);
        app.MapGet("/blocking-timer", StartBlockingTimer);
        app.MapGet("/threads", StartThreads);
        app.MapGet("/long-running", StartLongRunningTasks);
        app.MapGet("/batch-threads", StartThreadsThatShareALock);
        app.MapGet("/hosted-service", () => new Sweeper().StartAsync(default));
        app.MapGet("/burst", QueueBurst);
    }

    // The main thread blocks on asynchronous steps, before the service listens.
    public static void Migrate(int seconds)
    {
        for (int step = 0; step < 4 * seconds; step++)
            Task.Run(() => Task.Delay(250)).Wait();
    }

    static void StartTimers(int count)
    {
        for (int i = 0; i < count; i++) Timers.Add(new Timer(_ => { }, null, 500, 500));
    }

    static void StartBlockingTimer(int period) => Timers.Add(new Timer(Flush, null, 0, period));

    static void Flush(object? state)
    {
        Thread.Sleep(Backend.Ms); // @timer
        GC.KeepAlive(state);
    }

    // With no name of their own, they inherit that of the worker that starts them.
    static void StartThreads(int count)
    {
        for (int i = 0; i < count; i++) Threads.Start(null, () => Thread.Sleep(Timeout.Infinite));
    }

    static void StartLongRunningTasks(int count)
    {
        for (int i = 0; i < count; i++)
            Task.Factory.StartNew(() => Task.Delay(Timeout.Infinite).Wait(), TaskCreationOptions.LongRunning);
    }

    static void StartThreadsThatShareALock(int count)
    {
        for (int i = 0; i < count; i++)
        {
            Threads.Start("batch", () =>
            {
                while (true)
                    lock (Batch) Thread.Sleep(1000);
            });
        }
    }

    static void QueueBurst(int count)
    {
        for (int i = 0; i < count; i++) Task.Run(() => Thread.SpinWait(100));
    }

    sealed class Sweeper : BackgroundService
    {
        protected override async Task ExecuteAsync(CancellationToken stop)
        {
            await Task.Yield();
            while (!stop.WaitHandle.WaitOne(TimeSpan.FromHours(1))) { }
        }
    }
}
