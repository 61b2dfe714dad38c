namespace Calls;

public static class Specs
{
    public static void CallsCodeThatBlocks() => Guilty.Result(50);

    public static Task CallsCorrectCode() => Innocent.Run(20);

    public static void BlocksInItsOwnBody()
    {
        Task.Delay(50).Wait();
        Thread.Sleep(50);
    }

    // For the benchmark: a service that starts and serves, and some computing, again and again.
    public static async Task Lasts()
    {
        for (int left = int.Parse(Environment.GetEnvironmentVariable("TURNS") ?? "0"); left > 0; left--)
        {
            await Innocent.Serve();
            _ = Enumerable.Range(0, 500_000).OrderBy(number => number * 7919L % 10007).ToList();
        }
    }
}
