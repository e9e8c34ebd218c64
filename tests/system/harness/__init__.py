"""Private servers, mock peers and a runner for the real alertd binary."""
