using System.Runtime.CompilerServices;

namespace Scenarios.Package;

// Somebody else's NuGet package, which comes with its lines and blocks on a task inside.
public static class Mailer
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string Send(int ms)
    {
        Task.Delay(ms).Wait(); // @in-package
        return "sent";
    }
}
