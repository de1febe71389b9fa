from extract.command import main

raise SystemExit(main())
