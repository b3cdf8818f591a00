<?xml version="1.0" encoding="UTF-8"?>
<tileset name="tiles" tilewidth="2" tileheight="2" tilecount="2" columns="2">
 <image source="tiles.png" width="4" height="2"/>
</tileset>
