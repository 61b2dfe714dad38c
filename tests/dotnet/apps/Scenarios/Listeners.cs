using System.Collections.Concurrent;
using System.Net;
using System.Net.Sockets;
using System.Runtime.InteropServices;
using System.Threading.Channels;

namespace Scenarios;

// Loops that keep a worker by design, and wait for input that does not come.
static class Listeners
{
    static readonly Dictionary<string, Action> ByWait = new()
    {
        ["queue"] = TakeFromQueue,
        ["semaphore"] = WaitForSemaphore,
        ["event"] = WaitForEvent,
        ["monitor"] = WaitForPulse,
        ["sleep"] = Poll,
        ["socket"] = Accept,
        ["channel"] = ReadChannel,
        ["native"] = WaitNatively,
        ["helper"] = ConsumeThroughHelper,
    };

    public static void Map(WebApplication app) => app.MapGet("/listen/{wait}", (string wait, int count = 1) =>
    {
        for (int i = 0; i < count; i++) Task.Run(ByWait[wait]);
    });

    static void TakeFromQueue()
    {
        var topic = new BlockingCollection<int>();
        while (true)
            topic.Take(); // @queue-listener
    }

    static void WaitForSemaphore()
    {
        var messages = new SemaphoreSlim(0);
        while (true) messages.Wait();
    }

    static void WaitForEvent()
    {
        var signal = new AutoResetEvent(false);
        while (true) signal.WaitOne();
    }

    static void WaitForPulse()
    {
        var inbox = new object();
        lock (inbox)
            while (true) Monitor.Wait(inbox);
    }

    static void Poll()
    {
        while (true) Thread.Sleep(1000);
    }

    static void Accept()
    {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        while (true) listener.AcceptSocket().Dispose();
    }

    static void ReadChannel()
    {
        var channel = Channel.CreateUnbounded<int>();
        while (true) channel.Reader.ReadAsync().AsTask().Wait();
    }

    [DllImport("libc")] static extern int sem_init(IntPtr semaphore, int isShared, uint value);
    [DllImport("libc")] static extern int sem_timedwait(IntPtr semaphore, long[] until);

    // As a client of Kafka does, it waits in native code for 100 ms at a time.
    static void WaitNatively()
    {
        IntPtr semaphore = Marshal.AllocHGlobal(64);
        sem_init(semaphore, 0, 0);
        while (true)
        {
            long until = DateTimeOffset.UtcNow.ToUnixTimeMilliseconds() + 100;
            sem_timedwait(semaphore, [until / 1000, until % 1000 * 1_000_000]); // @native-listener
        }
    }

    static void ConsumeThroughHelper()
    {
        var signal = new ManualResetEventSlim();
        while (true) NextMessage(signal);
    }

    [MethodImpl(NoInlining)]
    static void NextMessage(ManualResetEventSlim signal)
    {
        signal.Wait();
        signal.Reset();
    }
}
