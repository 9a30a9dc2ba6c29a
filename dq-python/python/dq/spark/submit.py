"""The file to give spark-submit, followed by the arguments of ``dq check``."""

from dq.spark import main

if __name__ == "__main__":
    main()
