using System;
using System.IO;

namespace Poolwatch
{
    // Two signs that more threads would only take turns on the processors.
    sealed class Processors
    {
        const int WindowMs = 100;
        const double FullShare = 0.8;
        const int MostSampled = 32;

        long windowBeganMs = -1;
        TimeSpan usedBefore;
        bool areUsedUp;

        long nextSampleMs;
        int computingSamples;  // How many in a row found the workers computing.

        // Whether the process lately used most of its processors' time.
        public bool AreUsedUp(long nowMs)
        {
            if (windowBeganMs >= 0 && nowMs - windowBeganMs < WindowMs) return areUsedUp;
            TimeSpan used = AppDomain.CurrentDomain.MonitoringTotalProcessorTime;
            double availableMs = (nowMs - windowBeganMs) * Environment.ProcessorCount;
            areUsedUp = windowBeganMs >= 0 && (used - usedBefore).TotalMilliseconds >= FullShare * availableMs;
            windowBeganMs = nowMs;
            usedBefore = used;
            return areUsedUp;
        }

        // Whether most busy workers are runnable. This shows also where a quota or other processes keep the
        // use of the processors low.
        public bool DoWorkersCompute(long nowMs, int busy)
        {
            if (nowMs < nextSampleMs) return computingSamples > 0;
            int runnable = EstimateRunnableThreads();
            bool compute = runnable >= Environment.ProcessorCount && 2 * runnable > busy;
            computingSamples = compute ? Math.Min(computingSamples + 1, 10) : 0;
            // A sample costs up to a millisecond, so they become rare while the processors stay full.
            nextSampleMs = nowMs + Math.Max(20 * computingSamples, areUsedUp ? WindowMs : 0);
            return compute;
        }

        // Other than the caller. 0 if /proc cannot be read.
        static int EstimateRunnableThreads()
        {
            try
            {
                string[] threads = Directory.GetDirectories("/proc/self/task");
                int sampled = Math.Min(threads.Length, MostSampled);
                int runnable = 0;
                for (int i = 0; i < sampled; i++)
                {
                    if (IsRunnable(threads[i * threads.Length / sampled])) runnable++;
                }
                return runnable * threads.Length / sampled - 1;
            }
            catch (Exception)
            {
                return 0;
            }
        }

        static bool IsRunnable(string thread)
        {
            try
            {
                // The state follows the name, which is in brackets and may hold brackets itself.
                string stat = File.ReadAllText(thread + "/stat");
                return stat[stat.LastIndexOf(')') + 2] == 'R';
            }
            catch (IOException)
            {
                return false;  // It has ended.
            }
        }
    }
}
