// A line that blocks a worker ends in "// blocks: STEP KIND", so that a test can look its number up.
using System.Collections.Concurrent;
using System.Net;
using System.Net.Sockets;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading.Channels;

namespace Calls;

public static class Guilty
{
    public static void Run(string step, int ms)
    {
        switch (step)
        {
            case "result": Result(ms); break;
            case "enumerable": Enumerate(ms); break;
            case "sleep": Sleep(ms); break;
            case "semaphore": Semaphore(ms); break;
            case "event": Event(ms); break;
            case "lock": Lock(ms); break;
            case "mutex": Exclude(ms); break;
            case "socket": Receive(ms); break;
            case "file": Read(ms); break;
            case "lines": CountLines(ms); break;
            case "consuming": Consume(ms); break;
            case "lazy": WaitForLazy(ms); break;
            case "deep": Deep(120, ms); break;
            default: throw new ArgumentException($"there is no step {step}");
        }
    }

    public static int Result(int ms)
    {
        var answer = new TaskCompletionSource<int>();
        Later(ms, () => answer.SetResult(1));
        return answer.Task.Result; // blocks: result task
    }

    static void Enumerate(int ms)
    {
        var rows = Channel.CreateUnbounded<int>();
        Later(ms, () => rows.Writer.Complete());
        foreach (int _ in rows.Reader.ReadAllAsync().ToBlockingEnumerable()) { } // blocks: enumerable task
    }

    static void Sleep(int ms)
    {
        Thread.Sleep(ms); // blocks: sleep sleep
    }

    static void Semaphore(int ms)
    {
        var permits = new SemaphoreSlim(0);
        Later(ms, () => permits.Release());
        permits.Wait(); // blocks: semaphore permit
    }

    static void Event(int ms)
    {
        var ready = new AutoResetEvent(false);
        Later(ms, () => ready.Set());
        ready.WaitOne(); // blocks: event other
    }

    static void Lock(int ms)
    {
        var gate = new object();
        Later(ms, () => Monitor.Exit(gate), first: () => Monitor.Enter(gate));
        lock (gate) { } // blocks: lock lock
    }

    static void Exclude(int ms)
    {
        using var mutex = new Mutex();
        Later(ms, mutex.ReleaseMutex, first: () => mutex.WaitOne());
        mutex.WaitOne(); // blocks: mutex lock
        mutex.ReleaseMutex();
    }

    static void Receive(int ms)
    {
        using var listener = new TcpListener(IPAddress.Loopback, 0);
        using var client = new Socket(SocketType.Stream, ProtocolType.Tcp);
        listener.Start();
        Later(0, () => { }, first: () => client.Connect(listener.LocalEndpoint));
        Socket? peer = null;
        Later(ms, () => peer!.Send([1]), first: () => peer = listener.AcceptSocket());
        client.Receive(new byte[1]); // blocks: socket socket
    }

    // A named pipe is as slow a file as we like.
    static void Read(int ms)
    {
        string path = Path.Combine(Path.GetTempPath(), Path.GetRandomFileName());
        mkfifo(path, 0b110_000_000);
        using var file = new FileStream(path, FileMode.Open, FileAccess.ReadWrite, FileShare.ReadWrite, 0);
        File.Delete(path);
        Later(ms, () => file.WriteByte(1));
        file.ReadByte(); // blocks: file file
    }

    static int CountLines(int ms)
    {
        string path = Path.Combine(Path.GetTempPath(), Path.GetRandomFileName());
        mkfifo(path, 0b110_000_000);
        var writer = new FileStream(path, FileMode.Open, FileAccess.ReadWrite, FileShare.ReadWrite, 0);
        IEnumerable<string> lines = File.ReadLines(path);
        File.Delete(path);
        Later(ms, writer.Dispose);
        return lines.Count(); // blocks: lines file
    }

    static int Consume(int ms)
    {
        var queue = new BlockingCollection<int>();
        Later(ms, queue.CompleteAdding);
        return queue.GetConsumingEnumerable().Count(); // blocks: consuming other
    }

    static int WaitForLazy(int ms)
    {
        int stage = 0;
        var settings = new Lazy<int>(() =>
        {
            Volatile.Write(ref stage, 1);
            while (Volatile.Read(ref stage) == 1) Thread.Yield();
            Thread.Sleep(ms);
            return 1;
        });
        new Thread(() => _ = settings.Value).Start();
        while (Volatile.Read(ref stage) == 0) Thread.Yield();
        Volatile.Write(ref stage, 2);
        return settings.Value; // blocks: lazy lock
    }

    // The runtime cuts a stack at 100 frames.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Deep(int depth, int ms)
    {
        if (depth > 0) return Deep(depth - 1, ms) + 1;
        Thread.Sleep(ms); // blocks: deep sleep
        return 0;
    }

    // On a thread of its own, which does `first` before this returns.
    static void Later(int ms, Action action, Action? first = null)
    {
        int stage = 0;
        new Thread(() =>
        {
            first?.Invoke();
            Volatile.Write(ref stage, 1);
            while (Volatile.Read(ref stage) == 1) Thread.Yield();
            Thread.Sleep(ms);
            action();
        }).Start();
        while (Volatile.Read(ref stage) == 0) Thread.Yield();
        Volatile.Write(ref stage, 2);
    }

    [DllImport("libc")]
    static extern int mkfifo(string path, int mode);
}
