"""Tests that need a real .NET runtime. tests/dotnet/live.sh runs them."""
