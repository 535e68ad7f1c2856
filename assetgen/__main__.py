from assetgen.cli.main import main

main()
