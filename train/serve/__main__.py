from train.serve.command import main

raise SystemExit(main())
