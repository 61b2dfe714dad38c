using System.Diagnostics.Tracing;

namespace Patient;

// Adds up the time for which the runtime is suspended for anything but a garbage collection.
class Pauses : EventListener
{
    // Listening has a cost of its own, so it is done only when asked for.
    public static readonly Pauses? Timed = Environment.GetEnvironmentVariable("TIME_PAUSES") == "1" ? new() : null;

    public double Milliseconds { get; private set; }
    (long Thread, DateTime Start)? suspension;

    protected override void OnEventSourceCreated(EventSource source)
    {
        const EventKeywords gc = (EventKeywords)1;
        if (source.Name == "Microsoft-Windows-DotNETRuntime") EnableEvents(source, EventLevel.Informational, gc);
    }

    protected override void OnEventWritten(EventWrittenEventArgs written)
    {
        const int suspensionBegins = 9, restartEnds = 3;
        const uint notForGc = 0;
        if (written.EventId == suspensionBegins && written.Payload![0] is notForGc)
            suspension = (written.OSThreadId, written.TimeStamp);
        if (written.EventId == restartEnds && suspension?.Thread == written.OSThreadId)
        {
            Milliseconds += (written.TimeStamp - suspension.Value.Start).TotalMilliseconds;
            suspension = null;
        }
    }
}
