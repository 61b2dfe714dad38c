using System.Net;
using System.Net.Sockets;

namespace Scenarios;

// What the service depends on: a database or another service, which is slow.
static class Backend
{
    public static volatile int Ms = 2000;

    static readonly Lazy<IPEndPoint> Server = new(Listen);

    // An HTTP server that uses no worker. It answers each request after `Ms`.
    public static IPEndPoint Address => Server.Value;

    public static async Task<string> QueryAsync()
    {
        await Task.Delay(Ms);
        return "ok";
    }

    static IPEndPoint Listen()
    {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        Threads.Start("backend", () =>
        {
            while (true)
            {
                Socket client = listener.AcceptSocket();
                Threads.Start("backend", () => Answer(client));
            }
        });
        return (IPEndPoint)listener.LocalEndpoint;
    }

    static void Answer(Socket client)
    {
        using (client)
        {
            while (client.Receive(new byte[4096], SocketFlags.None, out _) > 0)
            {
                Thread.Sleep(Ms);
                client.Send("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"u8, SocketFlags.None, out _);
            }
        }
    }
}
