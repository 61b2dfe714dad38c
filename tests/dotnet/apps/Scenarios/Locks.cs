namespace Scenarios;

// Workers that queue for something that one holds, and locks that are taken in different orders.
static class Locks
{
    static readonly object Prices = new(), Accounts = new(), Audit = new(), Stock = new(), Tally = new();
    static readonly ReaderWriterLockSlim Table = new();
    static readonly SemaphoreSlim Permits = new(1);
    static readonly Lazy<string> Settings = new(LoadSettings);

    public static void Map(WebApplication app)
    {
        app.MapGet("/price", ReadPrice);
        app.MapGet("/named-price", ReadPriceUnderOwnName);
        app.MapGet("/reload", Reload);
        app.MapGet("/reload-on-thread", () => Threads.Start("refresher", () => Reload()));
        app.MapGet("/convoy", QueryUnderLock);
        app.MapGet("/tally", CountBriefly);
        app.MapGet("/read-table", ReadTable);
        app.MapGet("/write-table", WriteTable);
        app.MapGet("/permit", QueryWithPermit);
        app.MapGet("/settings", ReadSettings);
        app.MapGet("/transfer", Transfer);
        app.MapGet("/reconcile", Reconcile);
        app.MapGet("/reconcile-on-thread", () => Threads.Start("reconciler", () => Reconcile()));
        app.MapGet("/audit-stock", AuditStock);
        app.MapGet("/restock", Restock);
    }

    [MethodImpl(NoInlining)]
    static string ReadPrice()
    {
        lock (Prices) // @price
            return "ok";
    }

    static string ReadPriceUnderOwnName()
    {
        Thread.CurrentThread.Name = "pricing";
        return ReadPrice();
    }

    [MethodImpl(NoInlining)]
    static string Reload()
    {
        lock (Prices)
            Thread.Sleep(600_000); // @reload
        return "ok";
    }

    [MethodImpl(NoInlining)]
    static string QueryUnderLock()
    {
        lock (Prices) // @convoy
            Thread.Sleep(300); // @convoy-holder
        return "ok";
    }

    // Two threads contend for the lock many times, and neither waits long.
    static async Task CountBriefly()
    {
        static void Count()
        {
            for (int i = 0; i < 5; i++)
                lock (Tally) Thread.Sleep(1);
        }
        await Task.WhenAll(Task.Run(Count), Task.Run(Count));
    }

    [MethodImpl(NoInlining)]
    static string ReadTable()
    {
        Table.EnterReadLock(); // @read-table
        Table.ExitReadLock();
        return "ok";
    }

    [MethodImpl(NoInlining)]
    static string WriteTable()
    {
        Table.EnterWriteLock();
        Thread.Sleep(600_000); // @write-table
        Table.ExitWriteLock();
        return "ok";
    }

    [MethodImpl(NoInlining)]
    static string QueryWithPermit()
    {
        Permits.Wait(); // @permit
        Thread.Sleep(Backend.Ms); // @permit-holder
        Permits.Release();
        return "ok";
    }

    [MethodImpl(NoInlining)]
    static string ReadSettings()
    {
        return Settings.Value.Trim(); // @lazy
    }

    static string LoadSettings()
    {
        Thread.Sleep(600_000); // @lazy-holder
        return "ok";
    }

    // Each of these keeps its first lock for long enough that the others have taken theirs.
    const int OverlapMs = 500;

    [MethodImpl(NoInlining)]
    static string Transfer()
    {
        lock (Accounts) // @behind-transfer
        {
            Thread.Sleep(OverlapMs);
            lock (Audit) // @transfer
                return "ok";
        }
    }

    [MethodImpl(NoInlining)]
    static string Reconcile()
    {
        lock (Audit)
        {
            Thread.Sleep(OverlapMs);
            lock (Accounts) // @reconcile
                return "ok";
        }
    }

    [MethodImpl(NoInlining)]
    static string AuditStock()
    {
        lock (Audit)
        {
            Thread.Sleep(OverlapMs);
            lock (Stock) // @audit-stock
                return "ok";
        }
    }

    [MethodImpl(NoInlining)]
    static string Restock()
    {
        lock (Stock)
        {
            Thread.Sleep(OverlapMs);
            lock (Accounts) // @restock
                return "ok";
        }
    }
}
