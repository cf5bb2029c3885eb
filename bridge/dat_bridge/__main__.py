from dat_bridge.cli import main

main()
