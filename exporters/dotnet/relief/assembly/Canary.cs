using System;
using System.Diagnostics;
using System.Threading;

namespace Poolwatch
{
    // Measures the queue's delay, with one empty work item at a time.
    sealed class Canary
    {
        long sentAt;  // 0 while no item is queued.
        long lastDelayNs = -1;

        // The last item's delay, or the age of the one that waits if that is longer. -1 before the first.
        public long DelayNs
        {
            get
            {
                long waitingSince = Volatile.Read(ref sentAt);
                long last = Volatile.Read(ref lastDelayNs);
                return waitingSince == 0 ? last : Math.Max(last, NsSince(waitingSince));
            }
        }

        public void Send()
        {
            if (Interlocked.CompareExchange(ref sentAt, Stopwatch.GetTimestamp(), 0) == 0)
                ThreadPool.UnsafeQueueUserWorkItem(Arrive, null);
        }

        void Arrive(object unused)
        {
            Volatile.Write(ref lastDelayNs, NsSince(Volatile.Read(ref sentAt)));
            Volatile.Write(ref sentAt, 0);
        }

        static long NsSince(long timestamp)
        {
            return (long)((Stopwatch.GetTimestamp() - timestamp) * (1e9 / Stopwatch.Frequency));
        }
    }
}
