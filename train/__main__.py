from train.command import main

raise SystemExit(main())
