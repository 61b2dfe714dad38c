using System.Net;

namespace Calls;

// Correct code that comes close to blocking.
public static class Innocent
{
    static readonly object Gate = new();
    static readonly SemaphoreSlim OneAtATime = new(1);
    static int served;

    public static async Task Run(int ms)
    {
        await Task.Delay(ms);
        _ = Task.FromResult(1).Result;
        await Task.Factory.StartNew(() => Thread.Sleep(ms), TaskCreationOptions.LongRunning);
        Parallel.For(0, 4, _ => Compute(ms));
    }

    // A service from its start to its end, with a client that sends it 60 requests, 6 at once.
    public static async Task Serve()
    {
        var builder = WebApplication.CreateBuilder();
        builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, 0));
        await using var app = builder.Build();
        app.MapGet("/", Answer);
        await app.StartAsync();

        using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false });
        await Task.WhenAll(Enumerable.Range(0, 6).Select(async _ =>
        {
            for (int i = 0; i < 10; i++) await client.GetStringAsync(app.Urls.First());
        }));
        await app.StopAsync();
    }

    static async Task<object> Answer(ILogger<Program> log)
    {
        lock (Gate) served++;
        await OneAtATime.WaitAsync();
        OneAtATime.Release();
        byte[] file = await File.ReadAllBytesAsync(typeof(Innocent).Assembly.Location);
        log.LogInformation("Served {Count}", served);
        Console.WriteLine("Served");
        return new { file.Length, Now = DateTime.Now };
    }

    static void Compute(int ms)
    {
        for (long end = Environment.TickCount64 + ms; Environment.TickCount64 < end;) { }
    }
}
