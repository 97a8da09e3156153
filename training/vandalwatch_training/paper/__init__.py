"""The experiments of Tran, Christen, Sanner and Xie (2015), and their two detectors."""
