using System.Text.RegularExpressions;

namespace Scenarios;

// Requests that use the processors or the garbage collector.
static class Computing
{
    sealed class Node
    {
        public Node? Next;
    }

    static Node[] heap = [];

    public static void Map(WebApplication app)
    {
        app.MapGet("/score", Score);
        app.MapGet("/named-score", ScoreUnderOwnName);
        app.MapGet("/backtrack", Backtrack);
        app.MapGet("/garbage", MakeGarbage);
        app.MapGet("/fill-heap", FillHeap);
        app.MapGet("/collect", Collect);
        app.MapGet("/churn", ReplaceHeap);
    }

    [MethodImpl(NoInlining)]
    static double Score(int rounds)
    {
        double sum = 0; for (int i = 1; i < rounds; i++) sum += Math.Sqrt(i) / (i + sum); return sum; // @score
    }

    static double ScoreUnderOwnName(int rounds)
    {
        Thread.CurrentThread.Name = "scoring";
        return Score(rounds);
    }

    [MethodImpl(NoInlining)]
    static string Backtrack()
    {
        return Regex.IsMatch(new string('a', 60) + "!", @"^(a+)+b\1$").ToString(); // @backtrack
    }

    // All of it dies young, so collections are many and short.
    static int MakeGarbage() => Enumerable.Range(0, 2000).Sum(_ => new byte[1000].ToArray().Length);

    // Links in no order make the collector miss the cache at each object.
    static void FillHeap(int millions)
    {
        var nodes = new Node[millions * 1_000_000];
        for (int i = 0; i < nodes.Length; i++) nodes[i] = new Node();
        foreach (Node node in nodes) node.Next = nodes[Random.Shared.Next(nodes.Length)];
        heap = nodes;
    }

    static void Collect() => GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);

    // Young objects that old ones point to survive, so each collection has much to trace and to move.
    static void ReplaceHeap()
    {
        for (int i = 0; i < 200_000; i++) heap[Random.Shared.Next(heap.Length)].Next = new Node();
    }
}
