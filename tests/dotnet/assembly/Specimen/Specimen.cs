// Code for the tests of Assembly to read. It is never run. A test finds a line by the comment at its end.
using System.Collections.Concurrent;
using System.Runtime.InteropServices;
using Microsoft.AspNetCore.Mvc;
using Specimen;

var app = WebApplication.Create();
int delay = args.Length;
app.MapGet("/group", Handlers.Plain);
app.MapPost("/lambda/{id:int}", (int id) => id);
app.MapPut("/closure", () => Thread.Sleep(delay));
app.MapGet("/raw", context => Task.CompletedTask).WithName("raw");
app.MapMethods("/methods", new[] { "GET", "HEAD" }, Handlers.Other);
app.MapDelete("/instance", new Handlers().Member);
app.MapGet("/prefix" + delay, Handlers.Unknown);
app.MapGet(args[0], Handlers.Unknown);
app.MapGet("/wrapped", Handlers.Wrap(Handlers.Unknown));
app.MapGet("/either", delay > 0 ? Handlers.Unknown : (Action)Handlers.Plain);
var api = app.MapGroup("/api");
api.MapGet("/items", Handlers.Items);
api.MapGroup("v2").WithTags("new").MapGet("items", Handlers.NewItems);
app.MapGroup(args[0]).MapGet("/lost", Handlers.Unknown);
app.MapGet("/last", Handlers.Last);

namespace Specimen
{
    public class Handlers
    {
        public static void Plain() { }
        public static void Other() { }
        public static void Items() { }
        public static void NewItems() { }
        public static void Last() { }
        public static void Unknown() { }
        public void Member() { }
        public static Action Wrap(Action inner) => () => inner();
    }

    [Route("api/[controller]")]
    public class OrdersController : ControllerBase
    {
        [HttpGet] public void List() { }
        [HttpGet("{id}"), HttpPost("[action]/{id}")] public void FindAsync() { }
        [HttpGet("/absolute")] public void Absolute() { }
        [Route("~/home")] public void Home() { }
        [HttpPut("[action]"), ActionName("Renamed")] public void Original() { }
        [NonAction] public void Helper() { }
        void Hidden() { }
    }

    [Route("v1/[controller]/[action]")]
    public abstract class VersionedController : ControllerBase { }

    public class StockController : VersionedController
    {
        public void Count() { }
    }

    public class Outer<T>
    {
        public class Inner
        {
            public void Method<U>() { }
        }
    }

    public static partial class Calls
    {
        static readonly object Gate = new();

        [DllImport("libc")] static extern int poll(nint descriptors, nuint count, int timeout);
        [LibraryImport("libc", SetLastError = true)] private static partial int usleep(int microseconds);

        public static int Each(int ms, object[] gates)
        {
            lock (Gate) // calls: lock
            {
                Thread.Sleep(ms); // calls: sleep
            }
            lock (gates[Math.Abs(ms)]) // calls: lock-of-call
            {
                poll(0, 0, Math.Abs(ms)); // calls: native
            }
            Monitor.TryEnter(Gate, ms); // calls: try-enter
            usleep(ms); // calls: stub
            Monitor.Wait(Gate); // calls: wait
            Console.WriteLine(ms); // calls: before-native
            return poll(0, 0, ms > 0 ? ms : -1); // calls: native-after-branch
        }

        public static void Listen(BlockingCollection<int> inbox)
        {
            Thread.Sleep(1); // loop: before
            while (!inbox.IsCompleted) // loop: condition
            {
                inbox.Take(); // loop: while
            }
            foreach (int item in inbox.GetConsumingEnumerable()) // loop: foreach
            {
                Thread.Sleep(item); // loop: body
            }
            Thread.Sleep(2); // loop: after
        }

        public static void Retry()
        {
            while (true)
            {
                try
                {
                    Thread.Sleep(1); // loop: try
                    return;
                }
                catch (IOException)
                {
                    Thread.Sleep(2); // loop: catch
                }
                finally
                {
                    Thread.Sleep(3); // loop: finally
                }
            }
        }

        public static async Task Straight(IAsyncDisposable resource)
        {
            await Task.Yield();
            await using (resource)
            {
                Thread.Sleep(1); // loop: async-straight
                try { await Task.Delay(1); }
                catch (IOException) { await Task.Delay(2); }
            }
            Thread.Sleep(2); // loop: async-end
        }

        public static async Task Pump(CancellationToken stop)
        {
            while (!stop.IsCancellationRequested)
            {
                await Task.Yield();
                Thread.Sleep(1); // loop: async-loop
            }
        }

        public static async IAsyncEnumerable<int> Stream()
        {
            await Task.Yield();
            Thread.Sleep(1); // loop: async-iterator
            yield return 1;
        }

        public static void Jump(int kind)
        {
            switch (kind)
            {
                case 0:
                    Thread.Sleep(1); // loop: goto
                    break;
                case 1:
                    Console.WriteLine();
                    goto case 0;
            }
            while (Console.Read() > 0)
            {
                if (kind-- > 0) continue;
                Thread.Sleep(2); // loop: break
                break;
            }
        }

        public static void Finite(List<int> list, int[] array, IEnumerable<int> any, int left)
        {
            for (int i = 0; i < 3; i++)
                Thread.Sleep(1); // loop: for
            foreach (int item in list)
                Thread.Sleep(item); // loop: list
            foreach (int item in array)
                foreach (int other in any)
                    Thread.Sleep(item); // loop: nested
            for (int tries = left; tries > 0 && Console.Read() > 0; tries--)
                Thread.Sleep(2); // loop: countdown
        }

        public static async Task FiniteAsync(List<int> list)
        {
            for (int i = 0; i < 3; i++)
            {
                await Task.Yield();
                Thread.Sleep(1); // loop: async-for
            }
            foreach (int item in list)
            {
                await Task.Yield();
                Thread.Sleep(item); // loop: async-list
            }
        }

        public static void Endless(List<int> list, IEnumerable<int> feed)
        {
            foreach (int message in feed) // loop: feed
                Console.WriteLine(message);
            for (long rounds = 0; Console.Read() > 0; rounds++)
                Thread.Sleep(1); // loop: uncounted
            while (true)
                foreach (int item in list)
                    Thread.Sleep(item); // loop: list-in-endless
        }

        static readonly Mutex Printer = new();
        static readonly AutoResetEvent Ready = new(false);

        public static void Print()
        {
            Ready.WaitOne(); // handle: event
            Printer.WaitOne(TimeSpan.FromSeconds(1)); // handle: mutex
            Printer.ReleaseMutex();
        }
    }
}
