using System;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.Globalization;
using System.Threading;

namespace Poolwatch
{
    // Takes commands as the arguments of a tracing session, and answers with reports.
    //
    //   Do=renew;Owner=ID;Expires=UNIX_MS;Until=UNIX_MS;Cap=THREADS    takes the lease, or keeps it
    //   Do=end;Owner=ID                                                puts the minimum back
    //
    // A later poolwatch uses the build that it finds loaded, so commands and reports may only gain fields.
    [EventSource(Name = "Poolwatch-Relief")]
    sealed class Channel : EventSource
    {
        // These are static because the base class's constructor may already deliver a command.
        static readonly object Gate = new object();
        static Lease lease;  // The one that is held, or else the last.

        // Every session's opening and closing comes here, on the runtime's diagnostics thread.
        protected override void OnEventCommand(EventCommandEventArgs command)
        {
            if (command.Command != EventCommand.Enable) return;
            try
            {
                lock (Gate) Obey(command.Arguments);
            }
            catch (Exception)
            {
                // The arguments are not a command. The report shows that nothing has changed.
            }
            SendReport();
        }

        [NonEvent]
        void Obey(IDictionary<string, string> arguments)
        {
            string verb;
            if (arguments == null || !arguments.TryGetValue("Do", out verb)) return;
            long owner = Number(arguments["Owner"]);
            bool isOwner = lease != null && lease.Owner == owner;
            if (verb == "end" && isOwner) lease.End(LeaseState.Released);
            if (verb != "renew") return;

            // A command may have waited in the socket, or in a session that was opened before the load.
            long msLeft = Number(arguments["Expires"]) - DateTimeOffset.UtcNow.ToUnixTimeMilliseconds();
            long until = Number(arguments["Until"]);
            int cap = checked((int)Number(arguments["Cap"]));
            if (msLeft <= 0) return;
            if (lease != null && lease.IsHeld)
            {
                if (isOwner) lease.Renew(msLeft, until, cap);
            }
            else if (!isOwner || lease.State == LeaseState.Lapsed)
            {
                lease = new Lease(owner);
                lease.Renew(msLeft, until, cap);
                lease.Start(SendReport);
            }
        }

        static long Number(string text)
        {
            return long.Parse(text, NumberStyles.None, CultureInfo.InvariantCulture);
        }

        [NonEvent]
        void SendReport()
        {
            try
            {
                Lease last = Volatile.Read(ref lease) ?? Lease.None;
                // The state is read first, so that a report of an end has the minimum that was put back.
                LeaseState state = last.State;
                Report(last.Owner, last.Until, (long)state, last.OriginalMinimum, Pool.Minimum, Pool.Maximum,
                       Pool.Threads, Pool.Busy, last.AreProcessorsFull ? 1 : 0, last.QueueDelayNs);
            }
            catch (Exception)
            {
                // Memory has run out. The next report takes this one's place.
            }
        }

        [Event(1, Level = EventLevel.Informational)]
        void Report(long owner, long until, long state, long originalMinimum, long minimum, long maximum,
                    long threads, long busy, long areProcessorsFull, long queueDelayNs)
        {
            WriteEvent(1, owner, until, state, originalMinimum, minimum, maximum, threads, busy,
                       areProcessorsFull, queueDelayNs);
        }
    }
}
