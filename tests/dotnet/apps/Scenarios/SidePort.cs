using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Text.RegularExpressions;

namespace Scenarios;

// Answers without the pool. Any request gets what has truly happened since the last one, and "?delay=MS" also sets
// how slow the backend is.
static class SidePort
{
    static readonly object Gate = new();
    static readonly Stopwatch QueueAge = new();
    static TimeSpan longestQueue, pausedBefore;

    public static void Serve(int port)
    {
        var listener = new TcpListener(IPAddress.Loopback, port);
        listener.Start();
        Threads.Start("side port", () =>
        {
            while (true)
            {
                using Socket client = listener.AcceptSocket();
                Answer(client);
            }
        });
        Threads.Start("queue watch", WatchQueue);
    }

    static void WatchQueue()
    {
        for (; ; Thread.Sleep(50))
        {
            lock (Gate)
            {
                if (ThreadPool.PendingWorkItemCount > 0) QueueAge.Start();
                else QueueAge.Reset();
                if (QueueAge.Elapsed > longestQueue) longestQueue = QueueAge.Elapsed;
            }
        }
    }

    static void Answer(Socket client)
    {
        var request = new byte[4096];
        Match delay = Regex.Match(Encoding.ASCII.GetString(request, 0, client.Receive(request)), @"\?delay=(\d+)");
        if (delay.Success) Backend.Ms = int.Parse(delay.Groups[1].Value);
        client.Send(Encoding.ASCII.GetBytes("HTTP/1.0 200 OK\r\n\r\n" + TakeFigures()));
    }

    static string TakeFigures()
    {
        lock (Gate)
        {
            TimeSpan paused = GC.GetTotalPauseDuration();
            string figures = FormattableString.Invariant($$"""
                {"queued_for": {{QueueAge.Elapsed.TotalSeconds}}, "longest_queue": {{longestQueue.TotalSeconds}},
                 "threads": {{ThreadPool.ThreadCount}}, "paused": {{(paused - pausedBefore).TotalSeconds}}}
                """);
            (longestQueue, pausedBefore) = (TimeSpan.Zero, paused);
            return figures;
        }
    }
}

static class Threads
{
    public static void Start(string? name, ThreadStart body)
    {
        var thread = new Thread(body) { IsBackground = true };
        if (name is not null) thread.Name = name;
        thread.Start();
    }
}
