// dotnet Calls.dll MS STEP...
//
// Takes the steps in turn, each on a pool worker. One that blocks does so once, for MS milliseconds.
using System.Diagnostics;
using Calls;

int ms = int.Parse(args[0]);
foreach (string step in args[1..])
{
    await Task.Run(() => step switch
    {
        "innocent" => Innocent.Run(ms),
        "serve" => Innocent.Serve(),
        "fail" => Do(() => Environment.Exit(7)),
        "kill" => Do(() => Process.GetCurrentProcess().Kill()),
        _ => Do(() => Guilty.Run(step, ms)),
    });
}

static Task Do(Action action)
{
    action();
    return Task.CompletedTask;
}
