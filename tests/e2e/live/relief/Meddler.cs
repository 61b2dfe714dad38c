// A startup hook that stands for a service's own code, and meddles once relief has raised the minimum.
using System;
using System.Diagnostics.Tracing;
using System.Threading;

static class StartupHook
{
    static Meddler meddler;

    public static void Initialize() { meddler = new Meddler(); }
}

sealed class Meddler : EventListener
{
    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "Poolwatch-Relief") EnableEvents(source, EventLevel.Informational);
    }

    // A listener is called on the thread that writes the event.
    protected override void OnEventWritten(EventWrittenEventArgs report)
    {
        int workers, io;
        ThreadPool.GetMinThreads(out workers, out io);
        if (workers < 20 || Thread.CurrentThread.Name != "poolwatch lease") return;
        if (Environment.GetEnvironmentVariable("MEDDLE") == "throw") Thread.CurrentThread.Interrupt();
        else ThreadPool.SetMinThreads(7, io);
    }
}
