// A class library, with its PDB embedded in its DLL.
namespace Shop.Billing;

public class Ledger<TEntry>
{
    readonly List<TEntry> entries = [];

    public int Post(TEntry entry, int ms)
    {
        lock (entries) // holds: invoices
        {
            Thread.Sleep(ms);
            entries.Add(entry);
            return entries.Count;
        }
    }
}
