using System.Diagnostics;
using System.Threading.Tasks.Dataflow;

/// <summary>Scheduler micro-benchmarks. Each prints a "measure nanoseconds-an-item" line.</summary>
static class Micro
{
    public static void RunAll()
    {
        const int Items = 2_000_000, Depth = 20, Nodes = (2 << Depth) - 1;

        Report("external_submit", Items, () =>
        {
            using var done = new CountdownEvent(Items);
            for (var i = 0; i < Items; i++) ThreadPool.UnsafeQueueUserWorkItem(d => d.Signal(), done, false);
            done.Wait();
        });
        Report("nested_spawn", Nodes, () =>
        {
            using var done = new CountdownEvent(1 << Depth);
            ThreadPool.UnsafeQueueUserWorkItem(Spawn, (Depth, done), false);
            done.Wait();
        });
        Report("fork_join", Nodes / 2, () => Task.Run(() => Sum(Depth)).Wait());
        Report("action_block_tree", Nodes, () =>
        {
            var pending = 1;
            ActionBlock<int> block = null!;
            block = new(depth =>
            {
                if (depth > 0) { Interlocked.Add(ref pending, 2); block.Post(depth - 1); block.Post(depth - 1); }
                if (Interlocked.Decrement(ref pending) == 0) block.Complete();
            }, new ExecutionDataflowBlockOptions { MaxDegreeOfParallelism = Environment.ProcessorCount });
            block.Post(Depth);
            block.Completion.Wait();
        });

        static void Spawn((int Depth, CountdownEvent Done) node)
        {
            if (node.Depth == 0) { node.Done.Signal(); return; }
            ThreadPool.UnsafeQueueUserWorkItem(Spawn, (node.Depth - 1, node.Done), true);
            ThreadPool.UnsafeQueueUserWorkItem(Spawn, (node.Depth - 1, node.Done), true);
        }

        static async Task<int> Sum(int depth)
        {
            if (depth == 0) return 1;
            var left = Task.Run(() => Sum(depth - 1));
            return await Sum(depth - 1) + await left;
        }

        // The first rounds let the just-in-time compiler finish.
        static void Report(string name, int items, Action run)
        {
            var samples = new List<double>();
            for (var round = 0; round < 10; round++)
            {
                var start = Stopwatch.GetTimestamp();
                run();
                if (round >= 3) samples.Add(Stopwatch.GetElapsedTime(start).TotalNanoseconds / items);
            }
            samples.Sort();
            Console.WriteLine($"{name} {samples[samples.Count / 2]:F1}");
        }
    }
}
