// The real .NET thread pool doing the same work as poolwatch, for side-by-side runs.
switch (args)
{
    case ["serve", var port]:
        WorkRoutes.Serve(port);
        return 0;
    case ["micro"]:
        Micro.RunAll();
        return 0;
    default:
        Console.Error.WriteLine("usage: serve PORT | micro");
        return 2;
}
