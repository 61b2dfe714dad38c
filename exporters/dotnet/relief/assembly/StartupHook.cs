// The assembly that poolwatch loads into a .NET process to manage the minimum of its thread pool.
//
// It is compiled by mcs against .NET Framework's names, which .NET forwards. So it keeps to C# 7, and finds
// newer members by reflection. An exception that leaves it would end the process, so each way in catches all.
using System;
using System.Runtime.CompilerServices;

// The runtime looks for this name, outside any namespace.
static class StartupHook
{
    // Called by the runtime for an entry of DOTNET_STARTUP_HOOKS.
    public static void Initialize()
    {
        Load(IntPtr.Zero, 0);
    }

    // Called by the loader. Returns an HRESULT.
    public static int Load(IntPtr unusedArguments, int unusedSize)
    {
        try
        {
            OpenChannel();
            return 0;
        }
        catch (Exception error)
        {
            return error.HResult;
        }
    }

    // It is not inlined, so that a missing dependency is thrown inside the caller's try.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void OpenChannel()
    {
        // The domain's data is shared with other builds of this assembly, so only the first one listens.
        const string key = "Poolwatch.Relief";
        if (AppDomain.CurrentDomain.GetData(key) == null)
            AppDomain.CurrentDomain.SetData(key, new Poolwatch.Channel());
    }
}
