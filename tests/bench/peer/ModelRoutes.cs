using System.Collections.Concurrent;
using System.Text.Json;

/// <summary>Routes that do what the steps of a poolwatch config describe, as a C# service would.</summary>
sealed class ModelRoutes(ModelRoutes.Model model)
{
    public sealed record Model(Dictionary<string, int> Permits, Route[] Routes);
    public sealed record Route(string Path, Step[] Steps);
    public sealed record Step(string Action, string Name, string Wait, double MedianMs, double P99Ms, double Chance);

    readonly ConcurrentDictionary<string, object> monitors = new();
    readonly ConcurrentDictionary<string, SemaphoreSlim> semaphores = new();

    public static void Add(WebApplication app, string json)
    {
        var options = new JsonSerializerOptions { PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower };
        var model = JsonSerializer.Deserialize<Model>(json, options)!;
        var routes = new ModelRoutes(model);
        foreach (var route in model.Routes) app.MapGet(route.Path, () => routes.Take(route.Steps));
    }

    async Task<string> Take(Step[] steps)
    {
        foreach (var step in steps)
        {
            if (Random.Shared.NextDouble() >= step.Chance) continue;
            var ms = Draw(step);
            if (step.Action == "compute") WorkRoutes.BurnCpu(ms);
            else if (step.Wait == "hidden") Block(step, Whole(ms));
            else if (step.Wait == "declared") Await(step, Whole(ms)).Wait();
            else await Await(step, Whole(ms));
        }
        return "ok";
    }

    void Block(Step step, int ms)
    {
        if (step.Action == "lock")
        {
            lock (monitors.GetOrAdd(step.Name, _ => new object())) Thread.Sleep(ms);
            return;
        }
        var semaphore = SemaphoreOf(step);
        semaphore?.Wait();
        Thread.Sleep(ms);
        semaphore?.Release();
    }

    async Task Await(Step step, int ms)
    {
        var semaphore = SemaphoreOf(step);
        if (semaphore != null) await semaphore.WaitAsync();
        await Task.Delay(ms);
        semaphore?.Release();
    }

    SemaphoreSlim? SemaphoreOf(Step step) => step.Action switch
    {
        "permit" => semaphores.GetOrAdd(step.Name, name => new SemaphoreSlim(model.Permits[name])),
        "lock" => semaphores.GetOrAdd(step.Name, _ => new SemaphoreSlim(1)),
        _ => null,
    };

    static double Draw(Step step)
    {
        const double DeviationsToP99 = 2.3263;
        if (step.P99Ms == step.MedianMs) return step.MedianMs;
        // Box and Muller's transform.
        var normal = Math.Sqrt(-2 * Math.Log(1 - Random.Shared.NextDouble()))
            * Math.Cos(2 * Math.PI * Random.Shared.NextDouble());
        return step.MedianMs * Math.Pow(step.P99Ms / step.MedianMs, normal / DeviationsToP99);
    }

    // .NET's waits drop fractions of a millisecond, which would shorten the mean.
    static int Whole(double ms) => (int)Math.Round(ms);
}
