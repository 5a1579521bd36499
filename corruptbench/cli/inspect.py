"""Commands that show what there is."""

import click


@click.command("list")
@click.argument(
    "topics",
    nargs=-1,
    type=click.Choice(["configs", "datasets", "methods", "repairs", "adaptations", "corruptions"]),
)
def list_kinds(topics: tuple[str, ...]) -> None:
    """Show the configs, data sets, methods, repairs, adaptations and corruptions."""
    from corruptbench.config.catalogue import catalogue

    for topic, items in catalogue().items():
        if topic in topics or not topics:
            click.echo(f"{topic}:")
            for name, summary, settings in items:
                click.echo(f"  {name:<18} {summary}")
                if settings:
                    click.echo(click.wrap_text(settings, 100, " " * 23, " " * 23))
            click.echo()


@click.group(invoke_without_command=True)
@click.pass_context
def cache(context: click.Context) -> None:
    """Show the cache's contents and size, or prune it."""
    if context.invoked_subcommand is None:
        from corruptbench.store.cache import Cache

        store = Cache.default()
        click.echo(store.home)
        contents = store.contents()
        contents["total"] = [path for paths in contents.values() for path in paths]
        for shelf, paths in contents.items():
            size = sum(path.stat().st_size for path in paths)
            click.echo(f"  {shelf:<12}{len(paths):>7,} files{size / 2**20:>10,.1f} MiB")


@cache.command()
@click.option("--keep", multiple=True, metavar="CONFIG", help="Spare what it uses; repeatable.")
@click.option(
    "--older-than",
    type=click.FloatRange(min=0),
    metavar="DAYS",
    help="Spare what was computed more recently.",
)
@click.option("--all", "everything", is_flag=True, help="Spare nothing but the downloads.")
def prune(keep: tuple[str, ...], older_than: float | None, everything: bool) -> None:
    """Delete computed entries. Downloads always stay."""
    from corruptbench.config.load import load_config
    from corruptbench.engine.session import plan_for
    from corruptbench.store.cache import Cache

    if everything == (bool(keep) or older_than is not None):
        raise click.UsageError("give --keep CONFIG or --older-than DAYS, or else --all")
    store = Cache.default()
    plans = [plan_for(load_config(name), store, progress=True) for name in keep]
    files, size = store.prune({e for plan in plans for e in plan.entries()}, older_than or 0)
    click.echo(f"deleted {files:,} files, {size / 2**20:,.1f} MiB")
