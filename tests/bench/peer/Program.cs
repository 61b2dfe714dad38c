// The real .NET thread pool doing the same work as poolwatch, for side-by-side runs.
switch (args)
{
    case ["serve", var port]:
        WorkRoutes.Serve(port);
        return 0;
    case ["serve", var port, var model]:
        WorkRoutes.Serve(port, model);
        return 0;
    case ["micro"]:
        Micro.RunAll();
        return 0;
    default:
        Console.Error.WriteLine("usage: serve PORT [MODEL] | micro");
        return 2;
}
