using System;
using System.Threading;

namespace Poolwatch
{
    // The workers of the runtime's thread pool.
    static class Pool
    {
        static readonly Func<int> ThreadCount = Getter<int>("ThreadCount");
        static readonly Func<long> PendingWorkItemCount = Getter<long>("PendingWorkItemCount");

        public static int Threads => ThreadCount();
        public static long Queued => PendingWorkItemCount();

        public static int Minimum
        {
            get
            {
                int workers, io;
                ThreadPool.GetMinThreads(out workers, out io);
                return workers;
            }
        }

        public static int Maximum
        {
            get
            {
                int workers, io;
                ThreadPool.GetMaxThreads(out workers, out io);
                return workers;
            }
        }

        public static int Busy
        {
            get
            {
                int available, io;
                ThreadPool.GetAvailableThreads(out available, out io);
                return Math.Max(0, Maximum - available);
            }
        }

        public static bool TrySetMinimum(int workers)
        {
            int oldWorkers, io;
            ThreadPool.GetMinThreads(out oldWorkers, out io);
            return ThreadPool.SetMinThreads(workers, io);
        }

        static Func<T> Getter<T>(string property)
        {
            var method = typeof(ThreadPool).GetProperty(property).GetGetMethod();
            return (Func<T>)Delegate.CreateDelegate(typeof(Func<T>), method);
        }
    }
}
