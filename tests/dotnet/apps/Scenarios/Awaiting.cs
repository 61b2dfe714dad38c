using Microsoft.AspNetCore.RateLimiting;

namespace Scenarios;

// Requests that are slow, or queue for something, and hold no worker meanwhile.
static class Awaiting
{
    static readonly SemaphoreSlim Permits = new(2);
    static readonly HttpClient Wide = new(new SocketsHttpHandler { UseProxy = false });
    static readonly HttpClient Narrow = new(new SocketsHttpHandler { UseProxy = false, MaxConnectionsPerServer = 2 });

    public static void AddPolicy(RateLimiterOptions options) =>
        options.AddConcurrencyLimiter("exports", limiter => (limiter.PermitLimit, limiter.QueueLimit) = (2, 10_000));

    public static void Map(WebApplication app)
    {
        app.MapGet("/await", Backend.QueryAsync);
        app.MapGet("/stream", Stream);
        app.MapGet("/orders/{id}", QueryWithPermit);
        app.MapGet("/wide-client", () => Wide.GetStringAsync($"http://{Backend.Address}/"));
        app.MapGet("/narrow-client", () => Narrow.GetStringAsync($"http://{Backend.Address}/"));
        app.MapGet("/export", Backend.QueryAsync).RequireRateLimiting("exports");
    }

    static async Task Stream(HttpResponse response)
    {
        for (int line = 0; line < 120; line++)
        {
            await response.WriteAsync($"data: {line}\n\n");
            await Task.Delay(500);
        }
    }

    static async Task<string> QueryWithPermit(string id)
    {
        await Permits.WaitAsync();
        try { return await Backend.QueryAsync(); }
        finally { Permits.Release(); }
    }
}
