from argparse import ArgumentParser, Namespace

from oloproof import api, options
from oloproof.commands.run import publish_result
from oloproof.console import Console


def add_arguments(parser: ArgumentParser) -> None:
    options.add_reference(parser)
    options.add_specs(parser)
    options.add_store(parser)
    options.add_formats(parser)


def main(args: Namespace, console: Console) -> int:
    compiled = api.compile_sources(options.sources_of(args))
    console.diagnostics(compiled.warnings)
    return publish_result(args, console, api.gate_with(compiled, args.ref, args.store))
