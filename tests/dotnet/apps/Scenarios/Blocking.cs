using System.Net.Sockets;
using Microsoft.AspNetCore.Mvc;
using Scenarios.Package;

namespace Scenarios;

// Requests that hold a worker while they wait. A handler of real size is not inlined, and so these are not.
static class Blocking
{
    static readonly HttpClient Client = new(new SocketsHttpHandler { UseProxy = false });
    static readonly ManualResetEvent Never = new(false);

    public static void Map(WebApplication app)
    {
        app.MapGet("/sleep", Sleep);
        app.MapGet("/brief-sleep", SleepBriefly);
        app.MapGet("/result", Result);
        app.MapGet("/wait-all", WaitAll);
        app.MapGet("/after-await", SleepAfterAwait);
        app.MapGet("/socket", ReadSocket);
        app.MapGet("/http-send", SendHttp);
        app.MapGet("/invoice", Invoice);
        app.MapGet("/refund", Refund);
        app.MapGet("/package", CallPackage);
        app.MapGet("/parallel", FanOut);
        app.MapGet("/deep", () => Descend(150));
        app.MapGet("/hang", Hang);
        app.MapGet("/hang-after-await", HangAfterAwait);
        app.MapGet("/reset/{token}", Reset);
    }

    [MethodImpl(NoInlining)]
    static string Sleep()
    {
        Thread.Sleep(Backend.Ms); // @sleep
        return "ok";
    }

    [MethodImpl(NoInlining)]
    static string SleepBriefly()
    {
        Thread.Sleep(10); // @brief-sleep
        return "ok";
    }

    [MethodImpl(NoInlining)]
    static string Result()
    {
        Task<string> query = Backend.QueryAsync();
        return query.Result.Trim(); // @result
    }

    [MethodImpl(NoInlining)]
    static string WaitAll()
    {
        Task.WaitAll(Backend.QueryAsync(), Backend.QueryAsync()); // @wait-all
        return "ok";
    }

    static async Task<string> SleepAfterAwait()
    {
        await Task.Yield();
        Thread.Sleep(Backend.Ms); // @after-await
        return "ok";
    }

    [MethodImpl(NoInlining)]
    static string ReadSocket()
    {
        using var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        socket.Connect(Backend.Address);
        socket.Send("GET / HTTP/1.1\r\n\r\n"u8);
        socket.Receive(new byte[100]); // @socket
        return "ok";
    }

    [MethodImpl(NoInlining)]
    static string SendHttp()
    {
        using var request = new HttpRequestMessage(HttpMethod.Get, $"http://{Backend.Address}/");
        using HttpResponseMessage response = Client.Send(request); // @http-send
        return "ok";
    }

    [MethodImpl(NoInlining)]
    static string RunSync(Func<Task<string>> work)
    {
        return Task.Run(work).GetAwaiter().GetResult().Trim(); // @helper
    }

    [MethodImpl(NoInlining)]
    static string Invoice()
    {
        return RunSync(Backend.QueryAsync) + "."; // @common-caller
    }

    [MethodImpl(NoInlining)]
    static string Refund()
    {
        return RunSync(Backend.QueryAsync) + "."; // @rare-caller
    }

    [MethodImpl(NoInlining)]
    static string CallPackage()
    {
        Mailer.Send(Backend.Ms); // @package
        return "ok";
    }

    [MethodImpl(NoInlining)]
    static string FanOut()
    {
        Parallel.For(0, 32, _ =>
        {
            Thread.Sleep(Backend.Ms); // @parallel-body
        });
        return "ok";
    }

    // The runtime gives only the innermost 100 frames of a stack.
    [MethodImpl(NoInlining)]
    static string Descend(int depth)
    {
        if (depth > 0) return Descend(depth - 1) + ".";
        Thread.Sleep(Backend.Ms); // @deep
        return "ok";
    }

    [MethodImpl(NoInlining)]
    static string Hang()
    {
        Never.WaitOne(); // @hang
        return "ok";
    }

    static async Task<string> HangAfterAwait()
    {
        await Task.Delay(1);
        new TaskCompletionSource().Task.Wait(); // @hang-after-await
        return "ok";
    }

    // Small enough to be inlined into the method that ASP.NET Core generates, so it leaves no frame.
    [MethodImpl(AggressiveInlining)]
    static void Reset(string token) => Thread.Sleep(Backend.Ms); // @inlined
}

[ApiController]
public class ReportsController : ControllerBase
{
    [HttpGet("/reports/{id}")]
    public string Get(string id) => Backend.QueryAsync().Result; // @action
}
