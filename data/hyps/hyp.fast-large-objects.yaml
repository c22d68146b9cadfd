# An option for --hyp with the fast recipe. It trains on mosaics, since crops (`windows`) shrink large objects.
# Mosaics truncate such objects, so half of the run is on whole images, starting while the learning rate is still high.
windows: 0
no_mosaic_share: 0.5
hold_share: 0.4
muon_lr: 0.01
lr0: 0.003
