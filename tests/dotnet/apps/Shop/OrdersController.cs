using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Microsoft.AspNetCore.Mvc;
using Shop.Billing;

namespace Shop.Controllers;

[ApiController]
public class OrdersController(Ledger<string> ledger) : ControllerBase
{
    [HttpGet("orders")]
    [MethodImpl(MethodImplOptions.NoInlining)] // As an action of real size, which keeps its frame.
    public IActionResult Get(int ms)
    {
        string order = LoadOrderAsync(ms).Result; // holds: orders
        return Ok(order);
    }

    [HttpGet("invoices")]
    public IActionResult Invoice(int ms) => Ok(ledger.Post("invoice", ms));

    [HttpGet("stock")]
    public async Task<IActionResult> Stock(int ms)
    {
        return Ok(await CountAsync());

        async Task<int> CountAsync()
        {
            await Task.Yield();
            Thread.Sleep(ms); // holds: stock
            return 1;
        }
    }

    // As a database driver that is written in C.
    [HttpGet("native"), MethodImpl(MethodImplOptions.NoInlining)]
    public IActionResult Native(int ms)
    {
        int ready = poll(0, 0, ms); // holds: native
        return Ok(ready);
    }

    [DllImport("libc")]
    static extern int poll(nint descriptors, nuint count, int timeout);

    static async Task<string> LoadOrderAsync(int ms)
    {
        await Task.Delay(ms);
        return "order";
    }
}
