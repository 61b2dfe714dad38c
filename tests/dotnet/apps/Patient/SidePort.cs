using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Text.Json;

namespace Patient;

// Servers that never touch the pool: blocking sockets, and a thread for each connection.
static class SidePort
{
    // Returns the port, which the kernel chooses if it is given as 0.
    public static int Serve(string name, int port, Action<Socket> answer)
    {
        var listener = new TcpListener(IPAddress.Loopback, port);
        listener.Start();
        StartThread(name, () =>
        {
            while (true)
            {
                Socket client = listener.AcceptSocket();
                StartThread(name, () =>
                {
                    try { answer(client); }
                    catch (SocketException) { } // The client left.
                    finally { client.Dispose(); }
                });
            }
        });
        return ((IPEndPoint)listener.LocalEndpoint).Port;
    }

    public static void TellTruth(Socket client)
    {
        client.Receive(new byte[4096]);
        ThreadPool.GetMinThreads(out int min, out _);
        ThreadPool.GetMaxThreads(out int max, out _);
        ThreadPool.GetAvailableThreads(out int available, out _);
        string body = JsonSerializer.Serialize(new
        {
            pid = Environment.ProcessId,
            runtime = Environment.Version.ToString(),
            processors = Environment.ProcessorCount,
            threads = ThreadPool.ThreadCount,
            busy = max - available,
            queued = ThreadPool.PendingWorkItemCount,
            completed = ThreadPool.CompletedWorkItemCount,
            min,
            max,
            pausedMs = Pauses.Timed?.Milliseconds,
        }) + "\n";
        client.Send(Encoding.ASCII.GetBytes(
            $"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {body.Length}\r\nConnection: close\r\n\r\n{body}"));
    }

    public static void AnswerLate(Socket client)
    {
        var request = new byte[4];
        if (client.Receive(request) != request.Length) return;
        Thread.Sleep(Math.Max(0, BitConverter.ToInt32(request)));
        client.Send([1]);
    }

    static void StartThread(string name, ThreadStart body) => new Thread(body) { Name = name, IsBackground = true }.Start();
}
