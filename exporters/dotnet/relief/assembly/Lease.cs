using System;
using System.Diagnostics;
using System.Threading;

namespace Poolwatch
{
    // In the order of LeaseState in trace/events.hpp.
    enum LeaseState { None, Held, Released, Lapsed, Yielded, Forced, Failed }

    // One poolwatch's right to manage the minimum, until a deadline that it must keep moving.
    //
    // Only the lease's own thread raises the minimum, and that thread leaves only through End(). It uses no
    // timer and no work item, since those need the pool that is starved.
    sealed class Lease
    {
        const int LongestMs = 2500;
        const int StepMs = 20;
        const int ReportMs = 100;

        public static readonly Lease None = new Lease(0);

        readonly object gate = new object();
        readonly Stopwatch clock = Stopwatch.StartNew();
        readonly Governor governor = new Governor();
        readonly Canary canary = new Canary();
        volatile LeaseState state;
        volatile int cap;
        long deadlineMs;
        int minimum;  // The one that we last set.

        public Lease(long owner)
        {
            Owner = owner;
            OriginalMinimum = minimum = Pool.Minimum;
        }

        public long Owner { get; }
        public int OriginalMinimum { get; }
        public long Until { get; private set; }  // Only passed on, for whoever watches.
        public LeaseState State => state;
        public bool IsHeld => state == LeaseState.Held;
        public bool AreProcessorsFull => governor.AreProcessorsFull;
        public long QueueDelayNs => canary.DelayNs;

        public void Renew(long msLeft, long until, int newCap)
        {
            lock (gate)
            {
                deadlineMs = clock.ElapsedMilliseconds + Math.Min(msLeft, LongestMs);
                Until = until;
                cap = newCap;
            }
        }

        public void Start(Action report)
        {
            try
            {
                // A forced minimum refuses any value but its own. Trying a lower one starts no thread.
                bool isChangeable = Pool.TrySetMinimum(minimum - 1) && Pool.TrySetMinimum(minimum);
                state = isChangeable ? LeaseState.Held : LeaseState.Forced;
                // A foreground thread would keep the process from exiting.
                if (IsHeld) new Thread(() => Run(report)) { Name = "poolwatch lease", IsBackground = true }.Start();
            }
            catch (Exception)
            {
                End(LeaseState.Failed);
            }
        }

        public void End(LeaseState why)
        {
            lock (gate)
            {
                if (!IsHeld) return;
                try
                {
                    // After a failure, the minimum may be one that we had begun to set.
                    if (Pool.Minimum == minimum || why == LeaseState.Failed) Pool.TrySetMinimum(OriginalMinimum);
                    else why = LeaseState.Yielded;
                }
                catch (Exception)
                {
                    // The runtime stores a minimum before it starts a thread for it, which is what can fail.
                }
                state = why;
            }
        }

        void Run(Action report)
        {
            try
            {
                for (long nextReportMs = 0; IsHeld; Thread.Sleep(StepMs))
                {
                    Apply(governor.Choose(clock.ElapsedMilliseconds, minimum, cap));
                    if (clock.ElapsedMilliseconds < nextReportMs) continue;
                    nextReportMs = clock.ElapsedMilliseconds + ReportMs;
                    report();
                    canary.Send();
                }
            }
            catch (Exception)
            {
                End(LeaseState.Failed);
            }
            report();
        }

        void Apply(int wanted)
        {
            lock (gate)
            {
                if (clock.ElapsedMilliseconds > deadlineMs) End(LeaseState.Lapsed);
                if (Pool.Minimum != minimum) End(LeaseState.Yielded);
                int next = Math.Max(OriginalMinimum, Math.Min(wanted, Pool.Maximum));
                if (IsHeld && next != minimum && Pool.TrySetMinimum(next)) minimum = next;
            }
        }
    }
}
