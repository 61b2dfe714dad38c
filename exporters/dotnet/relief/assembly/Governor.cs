using System;

namespace Poolwatch
{
    // Chooses the minimum: a thread for each busy worker, some to spare, and up to as many again for what is
    // queued. It rises at once, and falls to the most that was needed in the last five seconds.
    //
    // The queue's length alone is no guide: most of a backlog waits in sockets, and work that blocks on a task
    // needs a thread for every request ahead of that task. Doubling finds that number in a dozen steps.
    sealed class Governor
    {
        const int SlotMs = 500;

        readonly int[] peaks = new int[10];  // One for each of the last slots of time.
        readonly Processors processors = new Processors();
        long slot;

        public bool AreProcessorsFull { get; private set; }

        public int Choose(long nowMs, int current, int cap)
        {
            int busy = Pool.Busy;
            int needed = Math.Min(cap, busy + Math.Max(4, busy / 4) + (int)Math.Min(Pool.Queued, busy));

            bool areUsedUp = processors.AreUsedUp(nowMs);
            bool doWorkersCompute = needed > current && processors.DoWorkersCompute(nowMs, busy);
            AreProcessorsFull = needed > current && (areUsedUp || doWorkersCompute);
            if (areUsedUp) needed = Math.Min(needed, current);
            if (doWorkersCompute) needed = 0;
            return Math.Min(cap, Peak(nowMs, needed));
        }

        int Peak(long nowMs, int needed)
        {
            while (slot < nowMs / SlotMs) peaks[++slot % peaks.Length] = 0;
            peaks[slot % peaks.Length] = Math.Max(peaks[slot % peaks.Length], needed);
            int peak = 0;
            foreach (int one in peaks) peak = Math.Max(peak, one);
            return peak;
        }
    }
}
