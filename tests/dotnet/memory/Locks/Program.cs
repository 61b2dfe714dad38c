// Leaves threads in each kind of wait for good. It prints a line "WAITER OWNER" of thread ids for each that waits
// for a lock, and then "ready". Many of the others waited for a lock before, which is still held and wanted.
using System.Runtime.InteropServices;

var never = new ManualResetEvent(false);
Action[] otherWaits =
[
    () => Thread.Sleep(Timeout.Infinite),
    () => poll(0, 0, Timeout.Infinite),
    () => never.WaitOne(),
    () => new SemaphoreSlim(0).Wait(),
    () => new TaskCompletionSource().Task.Wait(),
    WaitInNativeCode,
];

Contend(Gate.OfMonitor(new object()), Gate.OfMonitor(new object()), otherWaits);
if (Type.GetType("System.Threading.Lock") is { } lockType)
    Contend(Gate.OfLock(lockType), Gate.OfLock(lockType), otherWaits);
WaitForPulses();
Deadlock();
GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
Console.WriteLine("ready");
Console.ReadLine();

static void Contend(Gate gate, Gate next, Action[] otherWaits)
{
    int nextOwner = Hold(next);
    using var passed = new CountdownEvent(otherWaits.Length + 1);
    int PassThen(Action wait) => Start(() => { gate.Enter(); gate.Exit(); passed.Signal(); wait(); });
    gate.Enter();
    foreach (Action wait in otherWaits) PassThen(wait);
    Expect(PassThen(next.Enter), nextOwner);
    gate.Exit();
    passed.Wait();

    int owner = Hold(gate);
    Expect(Start(gate.Enter), owner);
    Expect(Start(() => gate.TryEnter(3_600_000)), owner);
}

// Only the thread that has had its pulse waits for the lock.
static void WaitForPulses()
{
    object monitor = new();
    int pulsed = Start(() => { lock (monitor) Monitor.Wait(monitor); });
    Start(() => { lock (monitor) Monitor.Wait(monitor); });
    Expect(pulsed, Start(() => { lock (monitor) { Monitor.Pulse(monitor); Thread.Sleep(Timeout.Infinite); } }));
}

static void Deadlock()
{
    object left = new(), right = new();
    var both = new Barrier(2);
    int first = Start(() => { lock (left) { both.SignalAndWait(); lock (right) { } } });
    int second = Start(() => { lock (right) { both.SignalAndWait(); lock (left) { } } });
    Expect(first, second);
    Expect(second, first);
}

static void Expect(int waiter, int owner) => Console.WriteLine($"{waiter} {owner}");

static int Hold(Gate gate) => Start(() => { gate.Enter(); Thread.Sleep(Timeout.Infinite); });

// Gives the thread's id once it has been asleep for a while.
static int Start(Action run)
{
    int id = 0;
    new Thread(() => { Volatile.Write(ref id, gettid()); run(); }) { IsBackground = true }.Start();
    SpinWait.SpinUntil(() => Volatile.Read(ref id) != 0);
    for (int asleep = 0; asleep < 5; Thread.Sleep(2))
        asleep = File.ReadAllText($"/proc/self/task/{id}/stat").Contains(") S ") ? asleep + 1 : 0;
    return id;
}

// Zeros are a mutex and a condition variable that are ready for use.
static void WaitInNativeCode()
{
    nint memory = Marshal.AllocHGlobal(256);
    Marshal.Copy(new byte[256], 0, memory, 256);
    pthread_mutex_lock(memory);
    while (true) pthread_cond_wait(memory + 128, memory);
}

[DllImport("libc")] static extern int gettid();
[DllImport("libc")] static extern int poll(nint descriptors, nuint count, int timeout);
[DllImport("libc")] static extern int pthread_mutex_lock(nint mutex);
[DllImport("libc")] static extern int pthread_cond_wait(nint condition, nint mutex);

record Gate(Action Enter, Func<int, bool> TryEnter, Action Exit)
{
    public static Gate OfMonitor(object monitor) =>
        new(() => Monitor.Enter(monitor), ms => Monitor.TryEnter(monitor, ms), () => Monitor.Exit(monitor));

    // By reflection, since .NET 8 has no such type.
    public static Gate OfLock(Type type)
    {
        object target = Activator.CreateInstance(type);
        T Bind<T>(string name) where T : Delegate => (T)Delegate.CreateDelegate(typeof(T), target, name);
        return new(Bind<Action>("Enter"), Bind<Func<int, bool>>("TryEnter"), Bind<Action>("Exit"));
    }
}
