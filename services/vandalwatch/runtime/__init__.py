"""What every service needs: settings, the gRPC server and channels, metrics and logs."""
