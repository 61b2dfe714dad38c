// A line that holds a worker ends in "// holds: ROUTE", so that a test can look its number up.
using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using System.Runtime.CompilerServices;

namespace Patient;

// Every route takes ?ms=N. NoInlining keeps the frame of a small handler, as a handler of real size keeps its own.
static class Routes
{
    static readonly object Gate = new();
    static readonly SemaphoreSlim OneAtATime = new(1);

    public static async Task<string> AwaitProperly(int ms)
    {
        await Task.Delay(ms);
        return "ok";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string BlockOnTaskResult(int ms)
    {
        Task<string> answer = AwaitProperly(ms);
        return answer.Result; // holds: result
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string BlockOnTaskWait(int ms)
    {
        Task delay = Task.Delay(ms);
        delay.Wait(); // holds: wait
        return "ok";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string BlockInSleep(int ms)
    {
        Thread.Sleep(ms); // holds: sleep
        return "ok";
    }

    public static string BlockOnLock(int ms)
    {
        lock (Gate) // holds: lock
        {
            Thread.Sleep(ms); // holds: lock-owner
        }
        return "ok";
    }

    public static string BlockOnSemaphore(int ms)
    {
        OneAtATime.Wait(); // holds: semaphore
        try
        {
            Thread.Sleep(ms); // holds: semaphore-owner
        }
        finally
        {
            OneAtATime.Release();
        }
        return "ok";
    }

    public static string BlockOnSocketRead(int peerPort, int ms)
    {
        using var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        socket.Connect(IPAddress.Loopback, peerPort);
        socket.Send(BitConverter.GetBytes(ms));
        socket.Receive(new byte[1]); // holds: socket
        return "ok";
    }

    // The frame is the MoveNext of a state machine.
    public static async Task<string> BlockAfterAwait(int ms)
    {
        await Task.Yield();
        Task.Delay(ms).GetAwaiter().GetResult(); // holds: after-await
        return "ok";
    }

    // The frame is a method of a closure class, and the route is not on the stack.
    public static Task<string> BlockInLambda(int ms)
    {
        return Task.Run(() =>
        {
            Thread.Sleep(ms); // holds: lambda
            return "ok";
        });
    }

    // Once the route is hot, the JIT inlines the helper, and its frame is gone.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string BlockThroughHelper(int ms)
    {
        SmallHelper(ms); // holds: helper-inlined
        return "ok";
    }

    static void SmallHelper(int ms) => Thread.Sleep(ms); // holds: helper

    // Small enough to be inlined into the delegate that ASP.NET Core generates, so no frame of ours is on the stack.
    public static string BlockWithoutFrame(int ms)
    {
        Thread.Sleep(ms); // holds: frameless
        return "ok";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string BurnCpu(int ms)
    {
        long end = Stopwatch.GetTimestamp() + ms * Stopwatch.Frequency / 1000;
        while (Stopwatch.GetTimestamp() < end) { } // holds: cpu
        return "ok";
    }

    static readonly object Busy = new();

    // The holder gives up its processor, so that others have to wait even where there are few.
    public static void Contend()
    {
        lock (Busy)
        {
            Thread.Yield();
            Thread.SpinWait(500);
        }
    }

    public static int Allocate() => Enumerable.Range(0, 200).Select(_ => new byte[1000]).ToList().Count;
}
