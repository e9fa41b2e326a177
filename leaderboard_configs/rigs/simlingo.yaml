# What SimLingo's dataloader expects.
cameras:
  - {id: rgb, x_m: -1.5, y_m: 0.0, z_m: 2.0, yaw_deg: 0, fov_deg: 110}
image_width_px: 1024
image_height_px: 512
jpeg_quality: 95
lidar: null
target_spacing_m: 200
records_shifted_camera: true
