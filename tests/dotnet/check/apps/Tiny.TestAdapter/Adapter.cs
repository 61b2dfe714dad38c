// The least that `dotnet test` needs in place of xUnit. Each public static method is a test, and runs on the pool.
using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

[FileExtension(".dll"), DefaultExecutorUri(Address), ExtensionUri(Address)]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Address = "executor://tiny";

    public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger log,
                              ITestCaseDiscoverySink sink)
    {
        foreach (var (test, _) in Find(sources)) sink.SendTestCase(test);
    }

    public void RunTests(IEnumerable<string>? sources, IRunContext? context, IFrameworkHandle? handle)
    {
        foreach (var (test, method) in Find(sources!))
        {
            if (Environment.GetEnvironmentVariable("SKIP") == method.Name) continue;
            Task.Run(() => method.Invoke(null, null) as Task ?? Task.CompletedTask).Wait();
            handle!.RecordResult(new TestResult(test) { Outcome = TestOutcome.Passed });
        }
    }

    public void RunTests(IEnumerable<TestCase>? tests, IRunContext? context, IFrameworkHandle? handle) =>
        RunTests(tests!.Select(test => test.Source).Distinct(), context, handle);

    public void Cancel() { }

    static IEnumerable<(TestCase, MethodInfo)> Find(IEnumerable<string> sources) =>
        from source in sources
        from type in Assembly.LoadFrom(source).ExportedTypes
        from method in type.GetMethods(BindingFlags.Public | BindingFlags.Static)
        select (new TestCase($"{type}.{method.Name}", new Uri(Address), source), method);
}
