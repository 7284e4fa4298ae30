from behaviorci.cli.main import main

main(prog_name="behaviorci")
